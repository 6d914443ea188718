# shellcheck shell=bash
# Sourced: `need_python_tools` installs the pinned checkers, and `tool MODULE` then runs one with the sandbox's Python.

target=${CARGO_TARGET_DIR:-target}
assay() { ASSAY_HOME=$target/test-home ASSAY_MODEL='' "${ASSAY:-$target/debug/assay}" "$@"; }
tool() { PYTHONPATH=$tools PYTHONDONTWRITEBYTECODE=1 OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 assay python -- -m "$@"; }

need_python_tools() {
  local python pinned bundled wheel
  assay doctor --fix
  python=$(assay python -- -c 'import sys; print(sys.executable)')
  # They go beside the build, so that the sandbox's environment holds only what jobs need.
  tools=$(realpath "$target")/python-tools/$(cat shared/toolkit/requirements-dev.txt <(echo "$python") | sha256sum | cut -c1-12)
  [ ! -d "$tools" ] || return 0
  echo "Installing the pinned Python tools in $tools."
  rm -rf "$tools.partial"
  pinned=(--quiet --require-hashes --only-binary :all: --target "$tools.partial" -r shared/toolkit/requirements-dev.txt)
  if ! { command -v uv >/dev/null && uv pip install --python "$python" "${pinned[@]}"; }; then
    # The environment has no pip of its own; pip runs from the wheel that set it up.
    bundled=$(assay python -- -c 'import ensurepip; print(ensurepip.__path__[0])' 2>/dev/null || true)
    for wheel in "$bundled"/_bundled/pip-*.whl {,"${python%/python/*/bin/python}/programs"}/usr/share/python-wheels/pip-*.whl; do
      [ ! -f "$wheel" ] || break
    done
    assay python -- "$wheel/pip" install "${pinned[@]}"
  fi
  mv "$tools.partial" "$tools"
}
