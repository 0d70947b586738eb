"""The pass manager: registry, options, pipelines and instrumentation."""
