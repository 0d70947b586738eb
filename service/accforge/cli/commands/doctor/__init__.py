"""`accforge doctor`: what is installed, what is missing, and how to get it. It changes nothing."""
