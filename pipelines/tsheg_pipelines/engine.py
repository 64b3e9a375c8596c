"""Apache Beam, without the log lines that mean nothing to a user."""

import logging

logging.disable(logging.WARNING)  # on import it warns of missing BigQuery clients
try:
    import apache_beam as beam
    from apache_beam.options.pipeline_options import PipelineOptions
    from apache_beam.runners.portability.fn_api_runner import FnApiRunner
finally:
    logging.disable(logging.NOTSET)

# It warns that threads add no speed. They do here: kernels and Arrow release the GIL.
# Its errors reach the driver as exceptions.
logging.getLogger("apache_beam").setLevel(logging.CRITICAL)

__all__ = ["FnApiRunner", "PipelineOptions", "beam"]
