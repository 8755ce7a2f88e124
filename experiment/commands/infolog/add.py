"""`gazelab infolog add`: makes a log, or any folder of pictures, searchable."""

from argparse import Namespace

from experiment.infolog.index.adding import add
from experiment.infolog.index.encoders import TEXT_MODEL, full_name, probed
from experiment.infolog.index.store import Store, is_index
from tracker import GazelabError

_OUTCOMES = ("added", "updated", "unchanged", "removed", "skipped", "left out")


def main(args: Namespace) -> None:
    if not args.folder.is_dir():
        raise GazelabError(f"{args.folder} is not a folder; name a log or a folder of pictures.")
    store = _store(args)
    tally = add(store, args.folder, args.metadata, args.restore)
    counts = [f"{tally.counts[name]:,} {name}" for name in _OUTCOMES if tally.counts[name]]
    print(f"Pictures: {', '.join(counts)}." if counts else f"{args.folder} holds no pictures.")
    if tally.counts["left out"]:
        print("Those left out were deleted from the index before; --restore adds them again.")
    if tally.without_text and not store.models.has_captions:
        print(
            f"{tally.without_text:,} hold no text. To find photos by what they show, "
            "make an index with a CLIP model as --image-model."
        )


def _store(args: Namespace) -> Store:
    text, image = (name and full_name(name) for name in (args.text_model, args.image_model))
    if not is_index(args.index):
        return Store.create(args.index, probed(text or TEXT_MODEL, image), args.store)
    store = Store(args.index)
    for option, asked, recorded in (
        ("--text-model", text, store.models.text),
        ("--image-model", image, store.models.image),
        ("--store", args.store, store.uri),
    ):
        if asked and asked != recorded:
            made = f"with {option} {recorded}" if recorded else f"without {option}"
            raise GazelabError(f"{args.index} was made {made}; name a new --index for {asked}.")
    return store
