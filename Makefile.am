AM_CPPFLAGS = -I$(srcdir)/src -D_XOPEN_SOURCE=700 $(PRECISION_CPPFLAGS) \
  $(PETSC_CFLAGS) $(HDF5_CFLAGS) $(YAML_CFLAGS) $(QHULL_CFLAGS) $(ASSIMP_CFLAGS) $(CMOCKA_CFLAGS) $(MUPARSER_CFLAGS)
AM_CFLAGS = -std=c11 -ffp-contract=fast $(WARNING_CFLAGS) $(VECTOR_CFLAGS) $(SANITIZER_CFLAGS)
# For code whose bits must not depend on how the compiler groups a body's arithmetic.
EXACT_CFLAGS = $(AM_CFLAGS) -ffp-contract=off
BASE_LIBS = libdeck.a libcore.a $(PETSC_LIBS) $(YAML_LIBS) -lm

GEOMETRY_LIBS = libfracture.a libgeometry.a $(BASE_LIBS) $(QHULL_LIBS) $(ASSIMP_LIBS)

bin_PROGRAMS =
noinst_LIBRARIES =
check_PROGRAMS =
EXTRA_DIST = LICENSE README.md quickstart doc inputs tests/runs .ci .clang-format .clang-tidy pyproject.toml
EXTRA_DIST += environment.yml tests/unit/harness.h tests/unit/run
CLEAN_FOLDERS =

include src/core/module.am
include src/deck/module.am
include src/geometry/module.am
include src/fracture/module.am
include src/grid/module.am
include src/pressure/module.am
include src/particles/module.am
include src/surface/module.am
include src/gas/module.am
include src/liquid/module.am
include src/rigid/module.am
include src/rigid/forces/module.am
include src/rigid/joints/module.am
include src/rigid/replay/module.am
include src/rigid/stress/module.am
include src/debris/module.am
include src/effects/module.am
include src/couple/module.am
include src/couple/burning/module.am
include src/io/module.am
include src/insitu/module.am
include src/sim/module.am
include src/sim/cache/module.am
include src/study/module.am
include src/post/module.am
include src/post/shot/module.am
include src/cli/module.am
include postproc/module.am
include tests/fuzz/module.am

# Without cmocka, this empties check_PROGRAMS.
@WITHOUT_UNIT_TESTS@

if SANITIZERS
libcore_a_SOURCES += tests/sanitizers.c
AM_LDFLAGS = -Wl,-u,sanitizer_settings
endif

# The unit tests on 1, 2 and 3 ranks, then whole decks. `make check-runs PYTEST_FLAGS="-k flip"` picks among those.
check-local: check-units
	@$(MAKE) $(AM_MAKEFLAGS) check-runs

check-units: $(check_PROGRAMS)
	@MPIEXEC='$(MPIEXEC)' $(SHELL) $(srcdir)/tests/unit/run $(check_PROGRAMS)

check-runs: all
	@test -n '$(TEST_PYTHON)' || { echo 'The whole-deck tests need a Python with pytest, h5py, numpy and yaml.'; exit 1; }
	@PUMICE='$(abs_builddir)/pumice$(EXEEXT)' MPIEXEC='$(MPIEXEC)' PYTHONDONTWRITEBYTECODE=1 \
	  '$(TEST_PYTHON)' -m pytest $(PYTEST_FLAGS) $(srcdir)/tests/runs

# Reruns inputs/verification, and redraws doc/verification.md in the source tree.
RANKS = 1
CLEAN_FOLDERS += verification
verify: pumice$(EXEEXT)
	@test -n '$(TEST_PYTHON)' || { echo 'Verification needs the Python that runs the tests; see configure.'; exit 1; }
	@PYTHONPATH='$(abs_srcdir)/postproc' PYTHONDONTWRITEBYTECODE=1 '$(TEST_PYTHON)' -m pumice.verification \
	  --program pumice$(EXEEXT) --source '$(srcdir)' --out verification --ranks '$(RANKS)' --mpiexec '$(MPIEXEC)'

# Renews the files that come from the key tables, in the source tree.
reference: pumice$(EXEEXT)
	./pumice keys --markdown > $(srcdir)/doc/keys.md
	./pumice keys post --markdown > $(srcdir)/doc/recipe-keys.md
	./pumice keys --schema > $(srcdir)/inputs/deck.schema.json

# Prints the table of doc/clusters.md. It counts, so the ranks may outnumber the cores.
EXTRA_DIST += tests/bench
scaling: pumice$(EXEEXT)
	@'$(TEST_PYTHON)' -B $(srcdir)/tests/bench/scaling.py ./pumice$(EXEEXT) --mpiexec '$(MPIEXEC) --oversubscribe' $(SCALING_FLAGS)

# Prints the tables of doc/performance.md. `make bench BENCH_FLAGS=--help` lists its options.
EXTRA_PROGRAMS = tests/bench/bandwidth
tests_bench_bandwidth_LDADD = libcore.a -lm
bench: pumice$(EXEEXT) tests/bench/bandwidth$(EXEEXT)
	@python='$(TEST_PYTHON)'; "$${python:-python3}" -B $(srcdir)/tests/bench/bench.py \
	  ./pumice$(EXEEXT) tests/bench/bandwidth$(EXEEXT) $(BENCH_FLAGS)

# What clang-tidy needs to read the sources.
print-lint-flags:
	@echo -std=c11 -I$(abs_builddir) -I$(abs_srcdir)/src -D_XOPEN_SOURCE=700 -fopenmp-simd $(PETSC_CFLAGS) $(HDF5_CFLAGS) \
	  $(YAML_CFLAGS) $(QHULL_CFLAGS) $(ASSIMP_CFLAGS) $(CMOCKA_CFLAGS) $(MUPARSER_CFLAGS) $(PYTHON_CFLAGS) \
	  -DPUMICE_LIBDIR=\"lib\" -DPUMICE_PYTHON=\"python3\" -DPUMICE_SRCDIR=\".\" -DPUMICE_DATADIR=\"share\"

install-data-local:
	cd $(srcdir) && find inputs doc -type f ! -name '*.pyc' | while read -r file; do \
	  case $$file in doc/*) to='$(DESTDIR)$(docdir)'/$${file#doc/} ;; *) to='$(DESTDIR)$(pkgdatadir)'/$$file ;; esac; \
	  $(MKDIR_P) "$${to%/*}" && $(INSTALL_DATA) "$$file" "$$to" || exit; \
	done

uninstall-local:
	cd $(srcdir) && find inputs doc -type f | while read -r file; do \
	  rm -f '$(DESTDIR)$(docdir)'/"$${file#doc/}" '$(DESTDIR)$(pkgdatadir)'/"$$file"; \
	done

dist-hook:
	find '$(distdir)' -name __pycache__ -prune -exec rm -rf {} +

clean-local:
	rm -rf $(CLEAN_FOLDERS)

.PHONY: bench check-runs check-units fuzz print-lint-flags reference scaling verify
