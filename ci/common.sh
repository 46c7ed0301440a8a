# shellcheck shell=bash
# What the scripts here share.

# Installs compile nothing. Without cached bytecode, each process that a test starts compiles its libraries again.
unset PYTHONDONTWRITEBYTECODE

# `use_venv FOLDER` makes that environment if it is missing, and puts it first on PATH.
use_venv() {
  local python=python3 programs=bin
  case "$OSTYPE" in msys* | cygwin*) python=python programs=Scripts ;; esac
  [ -x "$1/$programs/python" ] || "$python" -m venv "$1"
  PATH="$(cd "$1/$programs" && pwd):$PATH"
}

# Tests run side by side, so each keeps to one thread. They read text as UTF-8, which Windows must be told.
run_tests() {
  OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 PYTHONUTF8=1 pytest --numprocesses auto --dist worksteal "$@"
}
