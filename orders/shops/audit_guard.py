"""The database keeps the audit log append-only. It allows one change: erasure voids the details."""

import json

ERASED_DETAILS = {"erased": True}
TABLE = "shops_auditentry"
FIXED = [
    "id",
    "shop_id",
    "created_at",
    "action",
    "actor_kind",
    "member_id",
    "customer_id",
    "target_type",
    "target_id",
]
MESSAGE = "The audit log is append-only."


def create_guard(vendor: str) -> list[str]:
    old, new = (", ".join(f"{row}.{column}" for column in FIXED) for row in ("OLD", "NEW"))
    other_details = f"NEW.details <> '{json.dumps(ERASED_DETAILS)}'"
    if vendor == "sqlite":
        refuse = f"BEGIN SELECT RAISE(ABORT, '{MESSAGE}'); END"
        return [
            f"CREATE TRIGGER audit_refuses_changes BEFORE UPDATE ON {TABLE} "
            f"WHEN ({old}) IS NOT ({new}) OR {other_details} {refuse}",
            f"CREATE TRIGGER audit_refuses_deletes BEFORE DELETE ON {TABLE} {refuse}",
        ]
    refuse = "EXECUTE FUNCTION audit_refuse()"
    return [
        "CREATE FUNCTION audit_refuse() RETURNS trigger LANGUAGE plpgsql AS "
        f"$$ BEGIN RAISE integrity_constraint_violation USING MESSAGE = '{MESSAGE}'; END $$",
        f"CREATE TRIGGER audit_refuses_changes BEFORE UPDATE ON {TABLE} FOR EACH ROW "
        f"WHEN (({old}) IS DISTINCT FROM ({new}) OR {other_details}) {refuse}",
        f"CREATE TRIGGER audit_refuses_deletes BEFORE DELETE OR TRUNCATE ON {TABLE} {refuse}",
    ]


def drop_guard(vendor: str) -> list[str]:
    if vendor == "sqlite":
        return [f"DROP TRIGGER IF EXISTS audit_refuses_{what}" for what in ("changes", "deletes")]
    return ["DROP FUNCTION IF EXISTS audit_refuse CASCADE"]
