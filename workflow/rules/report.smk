tables = planner.job("{folder}/tables/degradation.parquet")
figures = planner.job("{folder}/figures")
page = planner.job("{folder}/report.html")


rule write_tables:
    """Tabulate how each loss degrades under noise."""
    input:
        needs=tables.needs,
    output:
        parquet=tables.output,
        csv=report("{folder}/tables/degradation.csv", category="Tables"),
        latex="{folder}/tables/degradation.tex",
        summary="{folder}/tables/summary.txt",
    log:
        "{folder}/logs/tables.log",
    conda:
        ENVIRONMENT
    params:
        decided_by=tables.decided_by,
        command=tables.command,
    message:
        "Writing {wildcards.folder}/tables"
    shell:
        JOB


rule draw_figures:
    """Draw every figure, as SVG and PDF."""
    input:
        needs=figures.needs,
    output:
        report(directory(figures.output), patterns=["{name}.svg"], category="Figures"),
    log:
        "{folder}/logs/figures.log",
    conda:
        ENVIRONMENT
    params:
        decided_by=figures.decided_by,
        command=figures.command,
    message:
        "Drawing {output}"
    shell:
        JOB


rule render_report:
    """Put it all on one page that needs no network."""
    input:
        needs=page.needs,
    output:
        report(page.output, category="Report"),
    log:
        "{folder}/logs/report.log",
    conda:
        ENVIRONMENT
    params:
        decided_by=page.decided_by,
        command=page.command,
    message:
        "Rendering {output}"
    shell:
        JOB
