AC_PREREQ([2.69])
AC_INIT([pumice], [0.1.0])
AC_CONFIG_SRCDIR([src/core/world.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_ARG_ENABLE([portable], AS_HELP_STRING([--enable-portable], [do not tune for this machine's vector instructions]))
AC_ARG_ENABLE([single], AS_HELP_STRING([--enable-single], [keep the gas in single precision: for pictures, not for digits]))
AC_ARG_ENABLE([werror], AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors]))
AC_ARG_ENABLE([sanitizers], AS_HELP_STRING([--enable-sanitizers], [check for memory errors, leaks and undefined behaviour]))
AC_ARG_WITH([paraview], AS_HELP_STRING([--without-paraview], [leave out Catalyst (by default it is built if found)]))
AC_ARG_VAR([PETSC_DIR], [PETSc's prefix or source tree, if pkg-config does not know it])
AC_ARG_VAR([PETSC_ARCH], [the build inside PETSC_DIR])
AC_ARG_VAR([HDF5_DIR], [the prefix of a parallel HDF5, if pkg-config does not know it])
AC_ARG_VAR([PYTHON], [the Python that has ParaView's modules])
AC_ARG_VAR([TEST_PYTHON], [the Python that runs the tests])
AC_ARG_VAR([MPIEXEC], [the command that starts ranks in the tests])

# The compiler
AS_IF([test "$enable_sanitizers" = yes], [: "${CFLAGS=-O1 -g1}"], [: "${CFLAGS=-O3 -g}"])
AC_PROG_CC([mpicc mpiicx mpiicc cc])
: "${ARFLAGS=cr}"
AC_SUBST([ARFLAGS])
AM_PROG_AR
AC_PROG_RANLIB
AC_PATH_TOOL([PKG_CONFIG], [pkg-config])
AC_SEARCH_LIBS([dlopen], [dl])

PUMICE_ADD_FLAGS([WARNING_CFLAGS], [-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla])
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AS_IF([test "$enable_portable" != yes], [
  PUMICE_ADD_FLAGS([machine_flags], [-march=native])
  AS_IF([test -z "$machine_flags"], [PUMICE_ADD_FLAGS([machine_flags], [-mcpu=native])])
])
VECTOR_CFLAGS=$machine_flags
PUMICE_ADD_FLAGS([VECTOR_CFLAGS], [-fopenmp-simd -fno-math-errno -fno-trapping-math -mprefer-vector-width=512])
AS_IF([test "$enable_single" = yes], [PRECISION_CPPFLAGS=-DPUMICE_SINGLE precision=single], [precision=double])
AC_SUBST([PRECISION_CPPFLAGS])
AS_IF([test "$enable_sanitizers" = yes], [
  SANITIZER_CFLAGS="-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all -fno-omit-frame-pointer"
  SANITIZER_LIBS=$SANITIZER_CFLAGS
  PUMICE_TRY([SANITIZER], [stdlib.h], [], [], [AC_MSG_ERROR([$CC lacks ASan or UBSan (Debian: libasan8 libubsan1).])])
])
AC_SUBST([SANITIZER_CFLAGS])
AM_CONDITIONAL([SANITIZERS], [test "$enable_sanitizers" = yes])
AC_SUBST([WARNING_CFLAGS])
AC_SUBST([VECTOR_CFLAGS])
AC_DEFINE_UNQUOTED([PUMICE_VECTOR_FLAGS], ["${machine_flags:-portable}"], [The flag that tunes the build, or "portable".])

# What every build needs
PUMICE_TRY([MPI], [mpi.h], [return MPI_Finalize();], [],
  [AC_MSG_ERROR([$CC does not compile MPI programs. Load an MPI module or set CC (Debian: libopenmpi-dev).])])
AC_CHECK_PROGS([MPIEXEC], [mpirun mpiexec], [mpirun])

if test -n "$PETSC_DIR"; then
  petsc_pc=$PETSC_DIR${PETSC_ARCH:+/$PETSC_ARCH}/lib/pkgconfig/PETSc.pc
  AS_IF([test ! -f "$petsc_pc"], [AC_MSG_ERROR([$petsc_pc does not exist. Correct PETSC_DIR and PETSC_ARCH.])])
fi
PUMICE_LIBRARY([PETSC], ["${petsc_pc:-PETSc}"], [petsc], [petscksp.h], [KSPSolve],
  [AC_MSG_ERROR([PETSc was not found. Set PETSC_DIR and PETSC_ARCH, or PKG_CONFIG_PATH (Debian: libpetsc-real-dev).])])
PUMICE_TRY([PETSC], [petscsys.h], [
#if PETSC_VERSION_LT(3, 18, 0) || defined(PETSC_USE_COMPLEX) || !defined(PETSC_USE_REAL_DOUBLE) || defined(PETSC_HAVE_MPIUNI)
#error
#endif
], [], [AC_MSG_ERROR([pumice needs PETSc 3.18 or later, built with MPI for real numbers in double precision.])])
AS_IF([test -n "$petsc_pc"], [PETSC_LIBS="$PETSC_LIBS -Wl,-rpath,${petsc_pc%/pkgconfig/*}"])

if test -n "$HDF5_DIR" && test -z "$HDF5_LIBS"; then
  HDF5_CFLAGS=-I$HDF5_DIR/include HDF5_LIBS="-L$HDF5_DIR/lib -Wl,-rpath,$HDF5_DIR/lib -lhdf5"
fi
PUMICE_LIBRARY([HDF5], [hdf5-openmpi hdf5-mpich hdf5-mpi hdf5], [hdf5], [hdf5.h], [H5Pset_fapl_mpio],
  [AC_MSG_ERROR([no parallel HDF5 was found; a serial one will not do. Set HDF5_DIR (Debian: libhdf5-openmpi-dev).])])
PUMICE_LIBRARY([YAML], [yaml-0.1], [yaml], [yaml.h], [yaml_parser_initialize],
  [AC_MSG_ERROR([libyaml was not found. Set YAML_CFLAGS and YAML_LIBS (Debian: libyaml-dev).])])
PUMICE_LIBRARY([QHULL], [qhull_r], [qhull_r], [libqhull_r/libqhull_r.h], [qh_new_qhull],
  [AC_MSG_ERROR([reentrant Qhull was not found. Set QHULL_CFLAGS and QHULL_LIBS (Debian: libqhull-dev).])])

PUMICE_TRY([ICONV], [iconv.h], [return !iconv_open("", "");], [], [LIBS="-liconv $LIBS"])

# What is optional
AS_IF([test "$with_paraview" = no], [have_paraview=no pumice_found_PARAVIEW="no, as asked"], [PUMICE_PARAVIEW])
AS_IF([test "$with_paraview$have_paraview" = yesno], [AC_MSG_ERROR([ParaView Catalyst: $pumice_found_PARAVIEW])])
AC_SUBST([PYTHON_CFLAGS])
AC_SUBST([PYTHON_LIBS])
AC_DEFINE_UNQUOTED([HAVE_PARAVIEW], [`test $have_paraview = yes && echo 1 || echo 0`], [1 with the Catalyst plug-in, else 0.])
AM_CONDITIONAL([HAVE_PARAVIEW], [test $have_paraview = yes])

PUMICE_LIBRARY([ASSIMP], [assimp], [assimp], [assimp/cimport.h], [aiImportFileFromMemory])
AC_DEFINE_UNQUOTED([HAVE_ASSIMP], [`test "$pumice_found_ASSIMP" = no && echo 0 || echo 1`], [1 with Assimp, else 0.])

PUMICE_LIBRARY([CMOCKA], [cmocka], [cmocka], [cmocka.h], [_cmocka_run_group_tests])
AS_IF([test "$pumice_found_CMOCKA" = no], [WITHOUT_UNIT_TESTS='check_PROGRAMS ='])
AC_SUBST([WITHOUT_UNIT_TESTS])
AM_SUBST_NOTMAKE([WITHOUT_UNIT_TESTS])
PUMICE_LIBRARY([MUPARSER], [muparser], [muparser], [muParserDLL.h], [mupCreate])
AM_CONDITIONAL([HAVE_MUPARSER], [test "$pumice_found_MUPARSER" != no])
PUMICE_FIND_PYTHON([TEST_PYTHON], [pytest h5py numpy yaml])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AC_MSG_NOTICE([pumice $PACKAGE_VERSION will be built with

  compiler                     $CC $CFLAGS
  vector instructions          ${machine_flags:-portable}
  precision of the gas         $precision
  sanitizers                   ${enable_sanitizers:-no}
  PETSc                        $pumice_found_PETSC
  parallel HDF5                $pumice_found_HDF5
  libyaml                      $pumice_found_YAML
  Qhull                        $pumice_found_QHULL
  ParaView Catalyst (insitu)   $pumice_found_PARAVIEW
  Assimp (mesh files)          $pumice_found_ASSIMP
  cmocka (unit tests)          $pumice_found_CMOCKA
  muParser (one unit test)     $pumice_found_MUPARSER
  pytest (whole-deck tests)    ${TEST_PYTHON:-no}
  installation prefix          $prefix
])
