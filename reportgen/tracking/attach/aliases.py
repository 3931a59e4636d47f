"""Moving an alias, with a record of who did it."""

from reportgen.approval.promotion import Promotion
from reportgen.errors import DeliveryError
from reportgen.tracking.attach.attached import Attached
from reportgen.tracking.attach.files import PROMOTIONS
from reportgen.tracking.errors import StoreError
from reportgen.tracking.provenance import OWN_PREFIX
from reportgen.tracking.registry import move_alias, set_version_tag
from reportgen.tracking.targets import versions_where
from reportgen.tracking.uris import version_uri


def carry_out(attached: Attached, promotion: Promotion, beside: str) -> None:
    """The record comes second, so that none tells of a promotion that was refused."""
    record = promotion.model_dump_json()
    move_alias(attached.client, promotion.model, promotion.alias, promotion.version)
    try:
        set_version_tag(attached.client, attached.version, f"{OWN_PREFIX}promotion", record)
        attached.files(beside).add_note(PROMOTIONS, record.encode())
    except StoreError as error:
        raise DeliveryError(
            f"{error}\nThe alias has moved, but this record of it is not attached: {record}"
        ) from None


def held_before(attached: Attached, alias: str) -> bool:
    """Whether the version was once promoted to the alias, or lost it to one that was."""
    name, number = attached.version.name, str(attached.version.version)
    if any(each.alias == alias for each in attached.promotions()):
        return True
    return any(
        (each.alias, each.replaced) == (alias, number)
        for version in versions_where(attached.client, "name", name)
        for each in attached.beside(version_uri(name, version.version)).promotions()
    )
