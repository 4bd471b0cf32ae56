rule write_tables:
    """Tabulate how each learner degrades under noise."""
    input:
        metrics="{folder}/metrics.parquet",
    output:
        parquet="{folder}/tables/degradation.parquet",
        csv=report("{folder}/tables/degradation.csv", category="Tables"),
        latex="{folder}/tables/degradation.tex",
        gains=report("{folder}/tables/gains.csv", category="Tables"),
        summary="{folder}/tables/summary.txt",
    log:
        "{folder}/logs/tables.log",
    conda:
        ENVIRONMENT
    params:
        settings=watched(reports.report_job, module="rollbench.bench.report.table_files"),
    message:
        "Writing {wildcards.folder}/tables"
    shell:
        run_module("rollbench.bench.report.table_files", "{output.parquet:q}")


rule draw_figures:
    """Draw every figure, as SVG and PDF."""
    input:
        metrics="{folder}/metrics.parquet",
        curves="{folder}/curves.parquet",
        gradients=by_wildcards(reports.gradients),
    output:
        report(directory("{folder}/figures"), patterns=["{name}.svg"], category="Figures"),
    log:
        "{folder}/logs/figures.log",
    conda:
        ENVIRONMENT
    params:
        settings=watched(reports.report_job, module="rollbench.bench.report.figure_files"),
    message:
        "Drawing {output}"
    shell:
        run_module("rollbench.bench.report.figure_files")


rule render_report:
    """Put it all on one page that needs no network."""
    input:
        metrics="{folder}/metrics.parquet",
        tables="{folder}/tables/degradation.parquet",
        figures="{folder}/figures",
        templates=ancient(by_wildcards(reports.templates)),
    output:
        report("{folder}/report.html", category="Report"),
    log:
        "{folder}/logs/report.log",
    conda:
        ENVIRONMENT
    params:
        settings=watched(reports.report_job, module="rollbench.bench.report.page"),
    message:
        "Rendering {output}"
    shell:
        run_module("rollbench.bench.report.page")
