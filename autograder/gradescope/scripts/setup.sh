#!/usr/bin/env bash
# Gradescope runs this once, as root, when it builds the autograder's image.
set -euo pipefail
export DEBIAN_FRONTEND=noninteractive PIP_BREAK_SYSTEM_PACKAGES=1
umask 022  # students' code runs as another user, who must be able to read the packages

apt-get update
apt-get install -y --no-install-recommends python3 python3-pip libseccomp2

# The course's own NumPy, or else the newest one before it that this Python can have.
# The kit does not need the other two, but an answer may import them.
python3 -m pip install --no-cache-dir --only-binary :all: "numpy>=2.0,<=@NUMPY@" "tqdm>=4.66,<5" "typing_extensions>=4,<5"
