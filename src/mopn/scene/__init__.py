"""Zones, lines, the floor and alerts: from density to the numbers that operators ask for."""
