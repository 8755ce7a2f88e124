"""What each exported column means."""

from collections.abc import Mapping, Sequence

import polars as pl

from experiment.screens.scales import SCALES

_TIMES = {"iAd": "total", "iAv": "mean", "iFt": "first", "iMx": "longest"}

# `table.column` where the meaning depends on the table.
MEANINGS = {
    "participant": "The participant's ID, as text.",
    "page": "The page's name, unique for the participant. Empty between pages.",
    "session": "The participant's session, from 1.",
    "simulated": "1 if the gaze or the answers did not come from a person.",
    "session_ms": "Time since the session began.",
    "order": "The page's place among all the participant's pages, from 1.",
    "day": "The participant's day of recording, from 1.",
    "stimulus": "What the page was about; a grid's concept, or a passage's or picture's name.",
    "duration_ms": "How long it lasted.",
    "screen_w_px": "Width of the area that gaze maps to.",
    "screen_h_px": "Height of that area.",
    "screen_w_mm": "Its measured width. Empty with no rig file.",
    "screen_h_mm": "Its measured height.",
    "distance_mm": "Viewing distance, from the rig file.",
    "tracker": "The kind of tracker.",
    "protocol": "The protocol's name.",
    "session_complete": "0 if the session was ended early or crashed.",
    "session_uid": "A fingerprint of the session, by which a withdrawal finds its models.",
    "session_damaged": "1 if a file of the session is damaged; the damage table says which.",
    "usable": "1 if the page counts in scores, training, annotations and analyses.",
    "unusable_because": "Why it does not, with semicolons between the reasons.",
    "expected_samples": "How many samples the page's duration and the tracker's rate call for.",
    "longest_gap_ms": "The longest time on the page with no sample.",
    "hidden_ms": "How long the page was covered by another window, or minimised.",
    "validation_passed": "1 if the last validation before the page passed. Empty with none.",
    "questions_left": "How many of the questions that follow the page were never answered.",
    "timing_problem": "Why the page's onset may be off by a refresh or more, if it may.",
    "damaged": "1 if some of the page's own gaze or log is lost.",
    "learnt_from": "1 if the session's models adapted to the page.",
    "damage.file": "A file of the session that is missing, cut short or altered.",
    "damage.problem": "What is wrong with it.",
    **{
        f"{eye}_place_{axis}": f"Where the {eye} eye is in the tracker's view, from the {edge}."
        for eye in ("left", "right")
        for axis, edge in (("x", "left (0) to the right (1)"), ("y", "top (0) to the bottom (1)"))
    },
    "wrong_task": "1 if the operator flagged the page as done under the wrong task.",
    **{
        f"similarity_{column}": text
        for column, text in {
            "ratings.rated_at": "When the rating was given.",
            "ratings.rater": "Who rated the pair of images.",
            "ratings.item_a": "The image on the left.",
            "ratings.item_b": "The image on the right.",
            "ratings.concept_a": "The left image's concept.",
            "ratings.concept_b": "The right image's concept.",
            "ratings.main": "Similarity of the main concepts, from 1 (very low) to 5 (very high).",
            "ratings.background": "Similarity of the backgrounds, from 1 to 5.",
            "raters.rater": "As in similarity_ratings.",
            "raters.name": "The name that the rater gave, if any.",
            "raters.gender": "The gender that they gave.",
            "raters.age": "Their age band, in years.",
        }.items()
    },
    "notes.text": "The operator's note.",
    "notes.session_ms": "When it was written. Empty if that was after the session.",
    "pages.samples": "Samples that arrived during the page.",
    "invalid_samples": "Of those, how many hold no gaze.",
    "missing_samples": "Samples that the device counted but that never arrived.",
    "scenario": "The block's scenario.",
    "block": "The block's place in the session, from 1.",
    "trial": "The page's place in its block, practice included.",
    "practice": "1 for a practice page, which is not scored or trained on.",
    "skips_labels": "Labels of the session's other scenarios, which this page does not get.",
    "drift_deg": "Distance from gaze to the cross before the page.",
    "pages.concept": "The concept searched for.",
    "picture": "The page as it was shown.",
    "ended_by": "What ended the page.",
    "complete": "0 if the page was skipped or cut off.",
    "gap": "1 if the tracker dropped out during the page, or 0.5 s passed with no sample.",
    "dropped_frames": "Refreshes that the display missed during the page.",
    "targets_seen": "First 100: the targets looked at on this page.",
    "twice_aoi": "All-in-Page: the target that had to be looked at twice.",
    "models": "The file in models/ that says what labelled this page live.",
    "t_ms": "Time since the page appeared.",
    "x_px": "Pixels from the left. Empty when the eyes were lost.",
    "y_px": "Pixels from the top. Empty when the eyes were lost.",
    "counter": "The device's own sample number, unchanged.",
    **{
        f"{eye}_{column}": f"The {eye} eye's {meaning}."
        for eye in ("left", "right")
        for column, meaning in {
            "x_px": "gaze, in pixels from the left",
            "y_px": "gaze, in pixels from the top",
            "pupil_mm": "pupil diameter",
            "pupil_au": "pupil size in the device's own units",
        }.items()
    },
    "eye_distance_mm": "From the tracker to the eyes.",
    "device_fixation": "The fixation's number, by the device's own detector.",
    "raw_x_px": "x_px as the tracker gave it. Empty unless a correction was in use.",
    "raw_y_px": "y_px likewise.",
    "notes": "What the operator was told beside the result.",
    "device_s": "The device's own clock.",
    "arrival_ms": "When the sample arrived, on the scale of session_ms.",
    "aoi": "The area of interest; a grid's images and words count from 1 in reading order.",
    "aois.x_px": "Its left edge.",
    "aois.y_px": "Its top edge.",
    "w_px": "Its width.",
    "h_px": "Its height.",
    "aois.item": "The image's name.",
    "aois.concept": "The concept that the image holds. Empty if unknown.",
    "showing": "1 the first time that the session showed the image, and so on.",
    "target": "1 if the image holds the concept searched for. Empty if unknown.",
    "giveaway": "1 for the image that was clicked, or that unlocked the page.",
    "label": "The column that is predicted.",
    "prediction": "In that column's own values; for target, 1 is TC+.",
    "probability": "Of 1 for target, otherwise of the predicted class.",
    "probabilities": "Of every class, as JSON, if the label is a page's class.",
    "low": "For a number, the range from low to high holds the truth 8 times in 10.",
    "high": "See low.",
    **{
        f"{table}.{column}": text
        for table in ("annotations", "annotation_evidence", "labels")
        for column, text in {
            "item": "The image's name.",
            "concept": "The concept that was searched for, which the image may or may not hold.",
        }.items()
    },
    "annotations.probability": "That the image holds the concept, from mean log odds.",
    "annotation_evidence.probability": "That the image holds the concept, by this showing alone.",
    "annotations.model": "The models whose labels it rests on, and what they were fitted on.",
    "annotations.simulated": "1 if any of the evidence is simulated.",
    "participants": "How many people's gaze the probability rests on.",
    "pages": "How many pages the row covers.",
    "showings": "How many times the image was labelled on them.",
    "lowest": "The lowest of the participants' own probabilities.",
    "highest": "The highest of them.",
    "page_minutes": "The time that the pages were on the screen.",
    "model": "The model, and what it was fitted on.",
    "responses.item": "What was asked.",
    "value": "The answer: an AOI, an option's number (5 is not knowing), a count, word or rating.",
    "rt_ms": "Time from the page's or question's onset to the answer.",
    "correct": "1 if the answer was right.",
    "responses.x_px": "Where the click was, from the left.",
    "responses.y_px": "Where the click was, from the top.",
    "markers.text": "The marker.",
    "eye": "both, left or right.",
    "calibrations.x_px": "The target's place from the left. Empty on the row for all targets.",
    "calibrations.y_px": "The target's place from the top.",
    "calibrations.samples": "Samples measured.",
    "valid_samples": "Of those, how many hold gaze.",
    "accuracy_deg": "From the target to the median gaze; over all targets, the mean.",
    "precision_deg": "RMS step between samples; over all targets, the median.",
    "loss": "The share of samples without gaze.",
    "validation": "The validation's number in the session.",
    "passed": "1 if it met the protocol's thresholds.",
    "geometry": "Whether degrees rest on a measured or an assumed screen.",
    "gaps.kind": "outage (no samples for a while) or missing (the tracker's counter skipped).",
    "reason": "What was seen of the outage.",
    "gaps.samples": "How many the counter skipped.",
    "log.kind": "The kind of event.",
    "details": "Its details, as JSON.",
    "visit": "The visit's place on the page, from 1.",
    "onset_ms": "When it began, from the page's onset.",
    **{name: f"The image's {which} visit time, in ms." for name, which in _TIMES.items()},
    **{f"{name}p": f"{name} as a share of the page's duration." for name in _TIMES},
    **{f"{name}r": f"The rank of {name} on the page; 1 is the longest." for name in _TIMES},
    "condition": "How the passage was to be read, or the task under which the picture was seen.",
    "cue": "Object search: what was to be found.",
    "present": "Object search: 1 if the picture holds it.",
    "answer": "yes or no in an object search; left or right in a saliency search.",
    "click_x": "Explicit judgement: the click, as a share of the picture's width from its left.",
    "click_y": "Explicit judgement: the click, as a share of the picture's height from its top.",
    **{
        name: f"The rating of {name.replace('_', ' ')}, from -150 (No) to 150 (Yes)."
        for name in SCALES
    },
    "scale_order": "The rating scales from the top, separated by semicolons.",
    "reversed_scales": "The scales that had Yes on the left. Their ratings are already corrected.",
    "reversed": "1 if the scale had Yes on the left. The value is already corrected.",
    "topic": "The passage's topic.",
    "shared_by": "Who else reads the passage: all, a pair, or nobody.",
    "source": "Who wrote the passage.",
    "limit_ms": "The time allowed.",
    "find": "Scanning: what was to be found.",
    "errors_planted": "Proofreading: how many words were misspelt.",
    "errors_found": "Proofreading: how many the participant reported.",
    "se_score": "The participant's own rating of their understanding, from 1 to 5.",
    "c_score": "1 for each right answer, 0.5 for each wrong one, and 0 for not knowing.",
    "comprehension": "The same as c_score.",
    "n_correct": "Right answers.",
    "n_incorrect": "Wrong answers.",
    "n_unknown": "Answers of not knowing.",
    "question": "The question as it was shown.",
    "right_option": "The number of the right option.",
    **{f"option_{number}": f"Option {number} as it was shown." for number in range(1, 5)},
    "text": "The word as it was shown.",
    "line": "The line of text, from 1. For a fixation, after correcting vertical drift.",
    "sought": "1 if the word is part of what was to be found.",
    "misspelt": "The right spelling, if an error was planted in the word.",
    "fixations.aoi": "The word that was fixated.",
    **{f"from_{axis}_px": "Where the saccade began." for axis in "xy"},
    **{f"to_{axis}_px": "Where it ended." for axis in "xy"},
    "first_fixation_ms": "The word's first fixation in the first pass. Empty if it was skipped.",
    "gaze_duration_ms": "All fixations of the first pass, until gaze left the word.",
    "go_past_ms": "From the first pass until gaze went past the word, regressions included.",
    "total_time_ms": "All fixations on the word.",
    "fixations": "How many there were.",
    "skipped": "1 if the word had no fixation in the first pass.",
    "regressions_in": "Saccades back to the word from later ones.",
    "regressions_out": "Saccades from the word back to earlier ones.",
    "iVn": "Visits to the image.",
    "iSn": "Times that the path from one visit to the next crossed the image.",
    "tAngle": "Direction of the movement into the image: 0 degrees is rightwards, 90 upwards.",
    "tPnSpd": "This visit's and the previous visit's time, over tPrDist.",
    "tPoSpd": "This visit's time over tPrDist.",
    "tPrDist": "Pixels between the centres of the previous image and this one.",
    "tPrPTime": "The previous visit's time over this one's.",
    "tPrSpd": "The previous visit's time over tPrDist.",
    "tTime": "This visit's time, in ms.",
    "tPreGrad": "This visit's time minus the previous one's.",
    "tMnGrad": "The mean of this visit's tPreGrad and the next one's.",
    "t2reg": "Ms since gaze last left this image. Empty on a first visit.",
    "tVn2reg": "Visits to other images since then.",
    "lmn": "tTime if it is shorter than the visits before and after, otherwise 0.",
    "lmx": "tTime if it is longer than the visits before and after, otherwise 0.",
}


_READING_FEATURE = (
    "A feature of Le (2024), Tables 5.2, 5.3 and 6.1; see the manual's page on models."
)


def meaning(table: str, column: str) -> str | None:
    known = MEANINGS.get(f"{table}.{column}") or MEANINGS.get(column)
    return known or (_READING_FEATURE if table == "reading_features" else None)


def dictionary(columns: Mapping[str, Sequence[str]]) -> pl.DataFrame:
    rows = [
        (table, name, meaning(table, name)) for table, names in columns.items() for name in names
    ]
    return pl.DataFrame(
        rows, dict.fromkeys(["table", "column", "meaning"], pl.String), orient="row"
    )
