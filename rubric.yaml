# The only place that holds points. An item's points are shared among its checks by weight.
# A check's name is that of its function in solutions/checks/test_<id>.py, without `test_`.
format: 1

# Each slip in an answer keeps this share of the points that mending it gains.
near_miss: 0.5

items:
  - id: backward_step
    points: 15
    title: {de: Ein Backward-Wert, en: One backward value}
    checks: {ordinary: 7, more_states: 3, more_symbols: 2, zeros: 1.5, tiny: 1.5}

  - id: backward
    points: 15
    title: {de: Ein weiterer Backward-Wert, en: One more backward value}
    checks: {ordinary: 7, more_states: 3, more_symbols: 2, one_day: 1, zeros: 1, tiny: 1}

  - id: smoothed_stormy
    points: 15
    title:
      de: Die geglättete Wahrscheinlichkeit für stürmisch
      en: The smoothed probability of stormy
    checks: {ordinary: 8, more_states: 3, one_day: 1, zeros: 1, tiny: 2}

  - id: sum_check
    points: 10
    title: {de: Eine Prüfung der Summe, en: A check on the sum}
    checks: {totals: 3, totals_in_general: 2, verdict: 2, verdict_in_general: 1, verdict_tiny: 2}

  - id: filtered_vs_smoothed
    points: 10
    title: {de: Gefiltert gegen geglättet, en: Filtered versus smoothed}
    checks:
      filtered: 2
      filtered_in_general: 1
      smoothed: 2
      smoothed_in_general: 1
      day: 3
      day_in_general: 1

  - id: smoothing_adds
    points: 10
    title: {de: Was die Glättung hinzufügt, en: What smoothing adds}
    checks: {three_right: 1, all_right: 1}

  - id: terms
    points: 10
    title: {de: Begriffe zuordnen, en: Matching the terms}
    checks: {alpha: 1, beta: 1, gamma: 1, filtered: 1, likelihood: 1}

  - id: why_differ
    points: 15
    title: {de: Warum geglättet und gefiltert abweichen, en: Why smoothed and filtered differ}
    checks: {reason: 6, flip: 9}

limits:
  cpu_seconds: 2      # computing, for one statement or one call
  sleep_seconds: 5    # waiting, for one statement or one call
  wall_seconds: 30    # backstop on the clock, for one statement or one call
  total_seconds: 30   # computing and waiting, for a whole notebook
  memory_mb: 1024
  scratch_mb: 32

# For your own course, take the # off `course:` and off the lines below it that you need.
# `title` and `hand_in` are shown to students. Who is late is told by your platform's deadline.
#course:
#  title: Econometrics II, sheet 7
#  hand_in: By noon on 12 May, in Moodle
#  editions: [2027-summer]  # a new name draws new questions
#  late: {percent_a_day: 10, at_most: 50}
#  pass_mark: 50
#  grades: {"1,0": 95, "1,3": 90, "1,7": 85, "2,0": 80, "2,3": 75, "2,7": 70, "3,0": 65, "3,3": 60, "3,7": 55, "4,0": 50, "5,0": 0}
