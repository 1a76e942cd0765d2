"""What becomes of a term when its tag is merged. Its URI and labels stay with it, and lead to the target."""

from catalog.counts import mark_untagged
from catalog.models import Item, Standing, Tag, WordingRole
from catalog.tree import move_links

LOOSE = (Standing.FREE, Standing.OUTSIDE)


def follow_merge(source: Tag, target: Tag) -> None:
    for tag in (source, target):
        tag.refresh_from_db(fields=["uri", "standing", "never_suggested"])
    move_links(source, target)
    if source.standing == Standing.TERM and target.standing in LOOSE:
        _take_over(source, target)
    elif source.standing == Standing.OUTSIDE:
        source.standing = Standing.FREE
    for tag in (source, target):
        tag.save(update_fields=["uri", "standing", "never_suggested"])


def _take_over(source: Tag, target: Tag) -> None:
    """A term that is merged into a tag outside the vocabulary has in effect been renamed."""
    if target.standing == Standing.OUTSIDE:
        target.blocked = False
        target.save(update_fields=["blocked"])
        mark_untagged(Item.objects.filter(user_tags__tag=target))
    target.uri, target.standing = source.uri, source.standing
    target.never_suggested |= source.never_suggested
    source.uri, source.standing = "", Standing.FREE
    target.wordings.filter(role=WordingRole.PREFERRED).update(role=WordingRole.SYNONYM)
    source.wordings.update(tag=target)
    source.removals.update(tag=target)
