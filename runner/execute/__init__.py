"""Schedules steps on isolated workers, and judges what was observed against what was expected."""
