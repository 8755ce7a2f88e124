"""Every sentence that a participant reads. A protocol's `[texts]` table replaces any of them."""

from experiment.settings.base import Settings


class Texts(Settings):
    next: str = "Next"
    start: str = "Start"
    go_on: str = "Continue"

    welcome_title: str = "Welcome"
    welcome: str = (
        "Sit comfortably, and keep your head about where it is now.\n\n"
        "You can stop at any time by pressing Escape."
    )
    calibration_title: str = "Setting up the eye tracker"
    calibration: str = "A dot will appear in several places.\nLook at its centre until it moves on."
    practice_title: str = "Practice"
    practice: str = "First, a little practice. It does not count."
    begin_title: str = "Practice is over"
    begin: str = "Ask now if anything is unclear. The real pages come next."
    break_title: str = "Take a break"
    break_text: str = "Rest your eyes, and go on when you are ready."
    lost_title: str = "One moment, please"
    lost: str = "The eye tracker has stopped sending. The session goes on as soon as it is back."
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
