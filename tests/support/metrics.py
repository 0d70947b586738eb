"""Reading Prometheus's text format, with Prometheus's own parser."""

from prometheus_client.parser import text_string_to_metric_families


class MetricsSnapshot:
    def __init__(self, reply):
        self.text = reply.raise_for_status().text
        self.samples = [sample for family in text_string_to_metric_families(self.text) for sample in family.samples]

    def __call__(self, name, **labels):
        """The sum over the series of `accforge_<name>` that have these labels."""
        return sum(s.value for s in self.samples if s.name == f"accforge_{name}" and labels.items() <= s.labels.items())
