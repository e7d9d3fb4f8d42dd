"""Lists the scheduling settings of a scenario's Slurm files.

Only known keys are listed, because the files also contain passwords, paths, hosts and user names.
"""

import re
from collections.abc import Collection, Mapping
from typing import Any

from .settings import format_setting

MAX_RECORDS = 100  # of each type

# Patterns of the listed keys.
CONF_KEYS = (r"Scheduler(Type|Parameters)|SelectType(Parameters)?|Preempt(Type|Mode|ExemptTime)"
             r"|Priority(Type|Flags|Weight\w+|DecayHalfLife|MaxAge|FavorSmall|\w+Period)"
             r"|FairShareDampeningFactor|AccountingStorageEnforce|EnforcePartLimits|TopologyPlugin"
             r"|Def(Cpu|Mem)Per\w+|JobRequeue|KillWait|OverTimeLimit")
LIMIT_KEYS = r"(Grp|Max|Min)\w+|Priority\w*"
PARTITION_KEYS = (rf"{LIMIT_KEYS}|Nodes|Default(Time)?|State|PreemptMode|GraceTime|OverSubscribe"
                  r"|(Allow|Deny)?QOS|TRESBillingWeights")
QOS_KEYS = rf"{LIMIT_KEYS}|Preempt(Mode|ExemptTime)?|GraceTime|UsageFactor|Flags"
ACCOUNT_KEYS = rf"{LIMIT_KEYS}|Parent|Fairshare|(Default)?QOS"


def format_record(record: Mapping[str, Any], key_pattern: str) -> str:
    """Returns the settings of `record` whose keys match `key_pattern`."""
    settings = [f"{key}={format_value(value)}" for key, value in (record or {}).items()
                if re.fullmatch(key_pattern, key, re.IGNORECASE)]
    return "; ".join(settings) or "Default settings."


def format_value(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}={format_value(child)}" for key, child in value.items())
    return format_setting(value)


def describe_records(record_type: str, records: Mapping[str, Any],
                     key_pattern: str) -> list[tuple[str, str]]:
    rules = [(f"{record_type} {name}", format_record(record, key_pattern))
             for name, record in list(records.items())[:MAX_RECORDS]]
    if len(records) > MAX_RECORDS:
        rules.append((record_type, f"{len(records) - MAX_RECORDS:,} more are omitted."))
    return rules


def describe_slurm_policy(site: Mapping[str, Any],
                          active_accounts: Collection[str]) -> list[tuple[str, str]]:
    """Returns (topic, description) pairs for `site`, the scenario's `policy.slurm`.

    Accounts other than `active_accounts`, and the associations of users, are omitted.
    """
    conf = site.get("conf") or {}
    accounts = {name: account for name, account in (site.get("accounts") or {}).items()
                if name in active_accounts}
    return [("Slurm", format_record(conf, CONF_KEYS)),
            *describe_records("Partition", conf.get("PartitionName") or {}, PARTITION_KEYS),
            *describe_records("QOS", site.get("qos") or {}, QOS_KEYS),
            *describe_records("Account", accounts, ACCOUNT_KEYS)]
