# Every target sets up .toolchain/ first if it has to.
IN_TOOLCHAIN := bin/toolchain
CPP_FILES = $(shell find kernels tests -name '*.[ch]pp')
SNAKE_FILES := Snakefile workflow/rules
PREFIX = $(shell readlink -f .toolchain/env)
TIDY_BUILD := .toolchain/tidy
# The portal's tests come last: they replace the module __main__, which Darshan's reader imports in its child process.
PORTAL_PART := tests/importers tests/simulator tests/papers tests/portal

.PHONY: demo test test-core test-portal test-cluster sanitize lint format bench

demo:
	@bin/ckptlab run quickstart
	@bin/ckptlab run interference-short

# Most tests keep one core busy, and those on the test cluster mostly wait, so three parts run side by side. A cache
# holds the lock that serialises runs, so each part has its own.
test:
	@$(IN_TOOLCHAIN)
	@$(MAKE) --no-print-directory --keep-going --jobs=3 test-core test-portal test-cluster

test-core:
	$(IN_TOOLCHAIN) pytest --quiet --ignore=tests/cluster $(addprefix --ignore=,$(PORTAL_PART))

test-portal:
	CKPTLAB_TEST_CACHE=portal-test-cache $(IN_TOOLCHAIN) pytest --quiet $(PORTAL_PART)

test-cluster:
	CKPTLAB_TEST_CACHE=cluster-test-cache $(IN_TOOLCHAIN) pytest --quiet tests/cluster

# The libraries are not instrumented, so their leaks and races are not ours to judge. Open MPI's patcher and PMIx's
# fixed addresses clash with the sanitizers. One test crashes on purpose, and one measures memory, which they inflate.
sanitize: export OMPI_MCA_memory = ^patcher
sanitize: export PMIX_MCA_gds = hash
sanitize: export ASAN_OPTIONS = detect_leaks=0:verify_asan_link_order=0:handle_segv=0
sanitize: export TSAN_OPTIONS = halt_on_error=1:suppressions="$(CURDIR)/tests/support/tsan.supp"
sanitize: export PYTEST_ADDOPTS = -k "not needs_one_copy_of_the_field"
sanitize:
	CKPTLAB_TEST_SANITIZE=address,undefined $(IN_TOOLCHAIN) pytest tests/kernel --ignore tests/kernel/test_large.py
	CKPTLAB_TEST_SANITIZE=thread $(IN_TOOLCHAIN) pytest $(addprefix tests/kernel/test_,unit_tests.py time_loop.py interference.py)

lint:
	$(IN_TOOLCHAIN) ruff check
	$(IN_TOOLCHAIN) ruff format --check
	$(IN_TOOLCHAIN) mypy
	$(IN_TOOLCHAIN) snakefmt --check $(SNAKE_FILES)
	$(IN_TOOLCHAIN) shellcheck bin/ckptlab bin/toolchain bin/test-cluster .ci/run
	@$(IN_TOOLCHAIN) clang-format --dry-run --Werror $(CPP_FILES)
	$(IN_TOOLCHAIN) cmake -S kernels -B $(TIDY_BUILD) -G Ninja --log-level=WARNING -DCKPTLAB_TESTS=ON \
		-DCMAKE_EXPORT_COMPILE_COMMANDS=ON -DCMAKE_PREFIX_PATH=$(PREFIX)
	$(IN_TOOLCHAIN) run-clang-tidy -p $(TIDY_BUILD) -quiet -extra-arg=-isystem$(PREFIX)/include

format:
	$(IN_TOOLCHAIN) ruff check --fix-only
	$(IN_TOOLCHAIN) ruff format
	$(IN_TOOLCHAIN) snakefmt $(SNAKE_FILES)
	@$(IN_TOOLCHAIN) clang-format -i $(CPP_FILES)

# Run nothing else meanwhile.
bench:
	$(IN_TOOLCHAIN) python benchmarks/harness.py
	$(IN_TOOLCHAIN) python benchmarks/importing.py
	$(IN_TOOLCHAIN) python benchmarks/write_speed.py
	PYTHONPATH=tests $(IN_TOOLCHAIN) python benchmarks/cluster_speed.py
	$(IN_TOOLCHAIN) python benchmarks/resilience.py
	$(IN_TOOLCHAIN) python benchmarks/coverage.py
	$(IN_TOOLCHAIN) python benchmarks/allocations.py
	$(IN_TOOLCHAIN) python benchmarks/regression.py
	$(IN_TOOLCHAIN) python benchmarks/methods.py
	$(IN_TOOLCHAIN) python benchmarks/commands.py
	$(IN_TOOLCHAIN) python benchmarks/scale.py
	$(IN_TOOLCHAIN) python benchmarks/simulator.py
	$(IN_TOOLCHAIN) python benchmarks/claims.py
	$(IN_TOOLCHAIN) python benchmarks/portal.py
