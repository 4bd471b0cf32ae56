rule embed_images:
    """Pass one archive's images through a frozen backbone."""
    input:
        ancient(by_wildcards(images_and_weights)),
    output:
        "results/embeddings/{collection}/{backbone}/{image_size}/{part}/{version}.npz",
    log:
        "results/logs/embed/{collection}/{backbone}/{image_size}/{part}/{version}.log",
    conda:
        ENVIRONMENT
    threads: 4
    params:
        settings=unwatched(embedding),
    message:
        "Embedding part {wildcards.part} of {wildcards.collection} with {wildcards.backbone}"
    shell:
        run_module("rollbench.bench.sources.embedding.images")


rule embed_texts:
    """Pass one source's texts through a frozen sentence model."""
    input:
        ancient(by_wildcards(texts_and_weights)),
    output:
        "results/embeddings/{collection}/{backbone}/{source}/{version}.npz",
    log:
        "results/logs/embed/{collection}/{backbone}/{source}/{version}.log",
    conda:
        ENVIRONMENT
    params:
        settings=unwatched(text_embedding),
    message:
        "Embedding the texts of {wildcards.source}"
    shell:
        run_module("rollbench.bench.sources.embedding.texts")


rule prepare_dataset:
    """Bring a source, with all its tasks, into the one form that the later stages read."""
    input:
        ancient(by_wildcards(downloads_and_embeddings)),
    output:
        "results/prepared/{source}/{form}/{version}.npz",
    log:
        "results/logs/prepare/{source}/{form}/{version}.log",
    priority: BEFORE_TRAINING
    conda:
        ENVIRONMENT
    params:
        settings=unwatched(partial(preparation, catalogue)),
    message:
        "Preparing {wildcards.source}"
    shell:
        run_module("rollbench.bench.sources.prepare")
