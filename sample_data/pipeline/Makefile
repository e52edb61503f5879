# Shards -> moments -> model -> gate -> gated scores, and a plot. Run `make -j`; only a changed shard is read again.

BAYESCLI ?= bayescli
COSTS ?= ../loan_costs.csv
MAX_RISK ?= 0.4
# A batch fails if a column has drifted, or if over 5% of its rows are unlike every class.
BATCH_GATES ?= --max-shift 0.75 --min-typicality 0.001 --max-undecided 0.05

SHARDS := $(sort $(wildcard shards/*.csv))
MOMENTS := $(SHARDS:shards/%.csv=build/%.moments.json)
SCORES := $(SHARDS:shards/%.csv=build/%.scores.csv)

.PHONY: all clean
# A failed gate still writes its report, which must not pass for a success on the next run.
.DELETE_ON_ERROR:

all: $(SCORES) build/regions.png

build/%.moments.json: shards/%.csv | build
	$(BAYESCLI) accumulate $< --label status -q -o $@

build/model.json: $(MOMENTS) $(COSTS)
	$(BAYESCLI) train $(MOMENTS) --cost-matrix $(COSTS) -q -o $@

build/gate.txt: build/model.json
	$(BAYESCLI) error-rate $< --max-risk $(MAX_RISK) -o $@

build/%.scores.csv: shards/%.csv build/gate.txt
	$(BAYESCLI) classify build/model.json $< $(BATCH_GATES) --explain 1 -o $@

build/regions.png: build/gate.txt
	$(BAYESCLI) boundary build/model.json --plot $@ -o build/boundary.txt

build:
	mkdir -p $@

clean:
	rm -rf build
