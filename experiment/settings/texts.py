"""Every sentence that a participant reads. A protocol's `[texts]` table replaces any of them."""

import re

from pydantic import ValidationInfo, field_validator

from experiment.settings.base import Settings, key

_BLANK = re.compile(r"\{(\w+)\}")
_OPTIONAL_BLANKS = {"count", "why"}


def fill(text: str, **values: object) -> str:
    """Put each value where its name stands in braces. Other braces are just text."""
    return _BLANK.sub(lambda blank: str(values.get(blank[1], blank[0])), text)


class Texts(Settings):
    """Every text on the participant's screen. Words in braces are filled in, so keep them."""

    concepts: dict[str, str] = key(
        {}, "What to call a concept; otherwise its folder's name.", {"bird": "any bird"}
    )
    simulated: str = "SIMULATED SESSION: {why}"
    next: str = "Next"
    start: str = "Start"
    go_on: str = "Continue"

    welcome_title: str = "Welcome"
    welcome: str = (
        "Sit comfortably, and keep your head about where it is now.\n\n"
        "You can stop at any time by pressing Escape."
    )
    position_title: str = "Find your place"
    position: str = "Sit comfortably, and follow the advice until the frame turns green."
    position_good: str = "Good. Stay just like that."
    position_no_eyes: str = "Your eyes are not in view. Please face the screen."
    position_back: str = "Move back a little."
    position_closer: str = "Move a little closer."
    position_left: str = "Move a little to your left."
    position_right: str = "Move a little to your right."
    position_lower: str = "Sit a little lower, or have the tracker tilted up."
    position_higher: str = "Sit a little higher, or have the tracker tilted down."
    calibration_title: str = "Setting up the eye tracker"
    calibration: str = "A dot will appear in several places.\nLook at its centre until it moves on."
    calibration_failed_title: str = "The calibration did not succeed"
    calibration_failed: str = "The tracker reports: {why}."
    validate_anyway: str = "Go on (A)"
    validation_passed: str = "Validation passed"
    validation_failed: str = "Validation failed"
    failure_costs: str = "If this is accepted, the pages up to the next validation are unusable."
    retry: str = "Retry (R)"
    accept: str = "Accept (A)"
    quality: str = "accuracy {accuracy}, precision {precision}, loss {loss}"
    left_eye: str = "left eye"
    right_eye: str = "right eye"
    no_data: str = "no data"
    targets_missed: str = "no gaze at {missed} of {targets} targets"
    mean_error_over: str = "mean error {value} is over {limit}"
    worst_error_over: str = "worst error {value} is over {limit}"
    precision_over: str = "precision {value} is over {limit}"
    loss_over: str = "loss {value} is over {limit}"
    only_validated: str = "This tracker cannot be calibrated from here, so it was only validated."
    calibration_unfinished: str = "The tracker did not finish calibrating."
    corrected: str = "Gaze is corrected. Before that, its accuracy was {accuracy}."
    not_corrected: str = "Too few targets had gaze to fit a correction."
    sizes_assumed: str = (
        "Degrees assume a picture {width} mm wide, seen from {distance} mm. "
        "Put the real sizes in rig.toml."
    )
    practice_title: str = "Practice"
    practice: str = "First, a little practice. It does not count."
    begin_title: str = "Practice is over"
    begin: str = "Ask now if anything is unclear. The real pages come next."
    break_title: str = "Take a break"
    break_text: str = "Rest your eyes, and go on when you are ready."
    paused_title: str = "Paused"
    paused: str = "The session will go on in a moment."
    lost_title: str = "One moment, please"
    lost: str = "The eye tracker has stopped sending. The session goes on as soon as it is back."
    hidden: str = "The session goes on as soon as nothing covers this window."
    quit_title: str = "End the session?"
    quit: str = "All that has been recorded so far is kept."
    quit_yes: str = "End (Y)"
    quit_no: str = "Go on (N)"
    goodbye_title: str = "Thank you"
    goodbye: str = "The session is over."

    search_title: str = "Your task"
    best_choice: str = (
        "You are choosing a picture for the cover of a magazine. The next screen shows what "
        "the cover is about.\n\n"
        "On each page, look through the pictures, compare those that fit, and click the best "
        "one. That turns the page.\n\n"
        "Before each page, look at the cross."
    )
    first_100: str = (
        "You are browsing for pictures of one kind, which the next screen shows.\n\n"
        "Look at those that you notice, and click Next whenever you like. Missing some does no "
        "harm. The task ends when you have looked at {count} of them.\n\n"
        "Before each page, look at the cross."
    )
    all_in_page: str = (
        "You need every picture of one kind, which the next screen shows.\n\n"
        "Look at each of them properly; a passing glance may not count, so look again if nothing "
        "happens. When you have seen them all, lines cover the page and you can click Next.\n\n"
        "Before each page, look at the cross."
    )
    concept_title: str = "Look for: {concept}"
    concept_example: str = "This is one example."

    reading_title: str = "Your task"
    reading_instructions: str = (
        "You will see a series of short texts. Before each, you are told how to read it: "
        "carefully, skimming, scanning for one fact, or proofreading.\n\n"
        "Look at the cross, and the text appears. Press Space when you have finished. Some texts "
        "end by themselves.\n\n"
        "Then rate your understanding, and answer some questions. Choose an answer only if you "
        "saw it in the text; otherwise choose \u201cI don\u2019t know\u201d."
    )
    reading_name: str = "Read carefully"
    reading: str = "Read the whole text, so that you understand it well."
    skimming_name: str = "Skim"
    skimming: str = "Go through the text quickly, for its main ideas."
    scanning_name: str = "Scan"
    scanning: str = "Search the text for one thing, and stop when you have it."
    proofreading_name: str = "Proofread"
    proofreading: str = "Look for spelling mistakes, and count them."
    find: str = "Find {what}"
    find_answer: str = "Find the answer: {what}"
    done: str = "Done"
    rating: str = "How well did you understand the text?"
    rating_1: str = "Hardly at all. I noticed a few words, but could not say what it is about."
    rating_2: str = "I picked up a point or two, but could not sum it up."
    rating_3: str = "I got several points and could say what it is about, but missed many details."
    rating_4: str = "I got most points, and could easily sum it up and answer questions on it."
    rating_5: str = "I got nearly everything, and could answer any fair question on it."
    errors_found: str = "How many mistakes did you find?"
    delete: str = "Delete"
    dont_know: str = "I don\u2019t know"
    answer_hint: str = "Press the number, click it, or say it aloud."

    viewing_title: str = "Your task"
    viewing_instructions: str = (
        "You will see pictures, each for a moment. Before each, you are told what to do with it, "
        "and then you look at the cross.\n\n"
        "If there is a question, it comes when the time is up."
    )
    free_viewing_name: str = "Just look"
    free_viewing: str = "Look at each picture as you please. Nothing will be asked."
    object_search_name: str = "Search"
    object_search: str = (
        "Before each picture, something is named. Search the picture for it, and then say whether "
        "it was there."
    )
    object_cue: str = "Look for: {concept}"
    object_question: str = "Was it there: {concept}?"
    object_present: str = "Yes (\u2190)"
    object_absent: str = "No (\u2192)"
    saliency_search_name: str = "Left or right?"
    saliency_search: str = (
        "Find what stands out most in each picture, and then say whether it was in the left or the "
        "right half."
    )
    saliency_question: str = "Which half held what stood out most?"
    left_half: str = "Left (\u2190)"
    right_half: str = "Right (\u2192)"
    explicit_judgement_name: str = "Choose a point"
    explicit_judgement: str = (
        "Find the point that stands out most in each picture. When the pointer appears, click it."
    )
    judgement_question: str = "Click the point that stands out most."

    ratings_title: str = "Your task"
    ratings_instructions: str = (
        "Take each picture as an advertisement, and say how far eight statements hold for it. "
        "Their order changes each time, and so do the sides of Yes and No.\n\n"
        "The up and down arrows choose a scale. Hold the left or right arrow to move its marker, "
        "or tap for a small step. You can also click a scale, or press or say 1 to 9.\n\n"
        "When all are set, press Space. Before each picture, look at the cross."
    )
    ratings_hint: str = "\u2191 \u2193 choose a scale     \u2190 \u2192 tap or hold to set it"
    scale_no: str = "No"
    scale_yes: str = "Yes"
    scale_brand_experience: str = "I have bought from this advertiser, or dealt with them, before"
    scale_interest: str = "The advertisement interests me"
    scale_understanding: str = "I find the advertisement easy to understand"
    scale_relevance: str = "The advertisement is meant for someone like me"
    scale_valence: str = "I like the advertisement"
    scale_memory: str = "I had seen the advertisement before this study"
    scale_purchase_intention: str = "I would like to buy what is advertised"
    scale_originality: str = "The advertisement stands out from others"

    questionnaire_title: str = "How was the session?"
    questionnaire: str = "Rate each from 1 (very weak) to 10 (very strong)."
    general_discomfort: str = "General discomfort"
    fatigue: str = "Fatigue"
    eye_strain: str = "Eye strain"
    difficulty_focusing: str = "Difficulty in focusing"
    nausea: str = "Nausea"
    difficulty_concentrating: str = "Difficulty in concentrating"
    blurred_vision: str = "Blurred vision"
    dizziness: str = "Dizziness"
    entertainment: str = "Entertainment level"
    enjoyable: str = "Enjoyable"
    easy_to_learn: str = "Easy to learn"
    easy_to_use: str = "Easy to use"

    @field_validator("*")
    @classmethod
    def _keeps_its_blanks(cls, text: object, info: ValidationInfo) -> object:
        """Without its blank, a translated instruction would not say what to look for."""
        if isinstance(text, str):
            usual = set(_BLANK.findall(cls.model_fields[str(info.field_name)].default))
            if missing := sorted(usual - _OPTIONAL_BLANKS - set(_BLANK.findall(text))):
                raise ValueError(f"{{{missing[0]}}} is missing; keep it as it is, in braces")
            if info.field_name == "simulated" and not text.strip():
                raise ValueError("the banner of simulated sessions cannot be empty")
        return text

    def concept_name(self, concept: str) -> str:
        names = {folder.casefold(): name for folder, name in self.concepts.items()}
        return self.concepts.get(concept) or names.get(
            concept.casefold(), concept.replace("_", " ")
        )
