def unwanted(documents):
    return ["unwanted" if name == "unwanted" else None for name in documents["source_id"].to_pylist()]
