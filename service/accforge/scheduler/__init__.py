"""Job queues and worker processes."""
