items:
  - {id: mean, points: 6, title: {de: Mittelwert, en: Mean}, checks: {ordinary: 2, negative: 1}}
  - {id: median, points: 4, title: {de: Median, en: Median}, checks: {value: 1}}
limits:
  {cpu_seconds: 2, sleep_seconds: 5, wall_seconds: 30, total_seconds: 30, memory_mb: 1024, scratch_mb: 32}
