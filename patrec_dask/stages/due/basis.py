"""When what was learned from the archive is out of date."""

import logging

from patrec_dask.errors import DamagedError
from patrec_dask.settings import fingerprint
from patrec_dask.stages.run import Job
from patrec_dask.store.catalogue import Catalogue
from patrec_dask.store.generations import Basis, Generation, newest_generation, teaching_of
from patrec_dask.store.labels import Labels

log = logging.getLogger(__name__)


def last_generation(job: Job) -> Generation | None:
    try:
        return newest_generation(job.out)
    except DamagedError as error:
        log.warning("%s is damaged, so it will be learned again", error.args[0])
        return None


def basis_of(job: Job, catalogue: Catalogue, labels: Labels, previous: Generation | None) -> Basis:
    settings = job.settings
    method = settings.learning.of_classifier
    shape = settings.learning.model_dump(
        exclude={"word_list", "model", *method}, exclude_defaults=True
    )
    return Basis(
        fingerprint(job.recipe, settings.recognition.features, shape),
        teaching_of(labels, job.word_list, job.borrowed, method),
        *catalogue.shape_counts,
        settings.clusters or (previous.basis.clusters_asked if previous else None),
    )


def outgrows(now: Basis, then: Basis) -> bool:
    """Were the clusters made with other settings, or of an archive half or twice the size?"""
    before, after = then.known_glyphs + then.unknown_glyphs, now.known_glyphs + now.unknown_glyphs
    has_new_script = now.unknown_glyphs > 2 * then.unknown_glyphs + min(after // 100, 5000)
    has_new_settings = (now.clustering, now.clusters_asked) != (
        then.clustering,
        then.clusters_asked,
    )
    return has_new_settings or has_new_script or not before / 2 <= after <= 2 * before
