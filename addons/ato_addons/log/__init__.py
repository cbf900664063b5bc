"""The exchange log: everything that passed through one episode's proxy."""

from ato_addons.log.reader import Log, is_log, join_log, read_log
from ato_addons.log.records import Damage, Header
from ato_addons.log.writer import LogWriter, write_log

__all__ = ["Damage", "Header", "Log", "LogWriter", "is_log", "join_log", "read_log", "write_log"]
