"""What a results folder holds."""

REPORT, SUMMARY, SUSPECTS = "report.html", "summary.txt", "suspects.csv"
METRICS, CONFIG = "metrics.parquet", "compare.json"
MODEL, PREVIOUS_MODEL = "model", "previous-model"
#: The table and its held-out scores.
STUDY = "for-review"
#: Files that someone had changed when a command was about to replace them.
KEPT = "kept"

SHEET, PAGE, FINDINGS, CHECKS = "review.csv", "review.html", "review.json", "checks"
LABELS, CHANGES, IMAGES = f"{CHECKS}/labels.csv", f"{CHECKS}/changes.csv", f"{CHECKS}/images"
#: An audit keeps its scores and cells with its checks, so that they move together.
AUDIT, AUDITED_CELLS = f"{CHECKS}/audit.npz", f"{CHECKS}/cells.parquet"
OF_A_REVIEW = (SHEET, PAGE, FINDINGS, CHECKS)

#: All that `compare` may replace.
OF_A_COMPARISON = (REPORT, SUMMARY, SUSPECTS, METRICS, CONFIG, MODEL, PREVIOUS_MODEL, STUDY)
