"""Servers under load, as tasks. collectors/servers describes each."""

from mteanalysis.collect.servers.grid import SERVERS, server_tasks

__all__ = ["SERVERS", "server_tasks"]
