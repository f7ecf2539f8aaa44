"""Telling other systems: MQTT, Prometheus, webhooks and Apprise."""
