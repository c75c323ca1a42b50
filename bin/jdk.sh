# shellcheck shell=bash
# Finds a JDK 25 or newer. Sourced by the other scripts.

# Succeeds if the Java installation in $1 is new enough and has the tool $2. Reading the release
# file spares a JVM start for every candidate.
is_java_25() {
  [[ -x $1/bin/$2 && -r $1/release ]] || return 1
  [[ $(<"$1/release") =~ JAVA_VERSION=\"([0-9]+) ]] && ((BASH_REMATCH[1] >= 25))
}

# Exports the JAVA_HOME of the first suitable installation that has the tool $1 (java or javac).
find_java_25() {
  local on_path home
  on_path=$(command -v java) && on_path=$(readlink -f "$on_path")
  for home in "${JAVA_HOME:-}" "${on_path%/bin/java}" /usr/lib/jvm/*25* /usr/lib/jvm/*; do
    if [[ -n $home ]] && is_java_25 "$home" "$1"; then
      export JAVA_HOME=$home
      return
    fi
  done
  # Version managers and macOS put a wrapper on the PATH, which only a start sees through.
  home=$(java -XshowSettings:properties -version 2>&1 | sed -n 's/^ *java\.home = //p') || return 1
  [[ -n $home ]] && is_java_25 "$home" "$1" && export JAVA_HOME=$home
}

require_java_25() {
  find_java_25 "$1" && return
  echo "penstock: found no JDK 25 in JAVA_HOME, on the PATH or in /usr/lib/jvm;" \
    "install one (apt install openjdk-25-jdk-headless where it is packaged, or from" \
    "https://adoptium.net) and set JAVA_HOME to it" >&2
  exit 1
}

# Runs Maven on the JDK that was found.
maven() {
  if ! command -v mvn >/dev/null; then
    echo "penstock: building needs Maven 3.8 or newer; install it (apt install maven)" >&2
    exit 1
  fi
  # Maven's own libraries would otherwise draw warnings from the JVM.
  MAVEN_OPTS="--enable-native-access=ALL-UNNAMED --sun-misc-unsafe-memory-access=allow ${MAVEN_OPTS:-}" \
    mvn --batch-mode --no-transfer-progress "$@"
}

# The JVM decodes arguments and file names by the locale.
ensure_utf8() {
  [[ $(locale charmap 2>/dev/null) == UTF-8 ]] || export LC_ALL=C.UTF-8
}
