"""Who did what to whom: for each verb, the head word and the role of each argument."""
