# shellcheck shell=bash
# Runs test classes with JUnit's own launcher, on any Java that the client supports. Sourced, in the
# checkout's top folder, by rdma-tests and client-matrix. JAVA_HOME stays the brokers' Java 25.

# shellcheck source=bin/jdk.sh
source bin/jdk.sh

cache=$PWD/system-tests/target/class-cache
tests=("$PWD/rdma-io/target/test-classes" "$PWD/system-tests/target/test-classes")
junit=(org.junit.platform.console.ConsoleLauncher execute --disable-banner --disable-ansi-colors
  --include-engine junit-jupiter --config junit.jupiter.execution.timeout.default=10m)
java_options=(-Dorg.slf4j.simpleLogger.defaultLogLevel=warn "-Dpenstock.test.class.cache=$cache")
java_25_options=(--enable-native-access=ALL-UNNAMED --sun-misc-unsafe-memory-access=allow)

fail() { echo "${0##*/}: $*" >&2; exit 1; }

# Packs the classes and has a JVM load them ahead of time, as the system tests do for themselves.
prepare_classes() {
  local IFS=: libraries=system-tests/target/libraries
  local classes=("$PWD"/*/target/classes "$PWD/integrations/streams/target/classes")
  if [[ -f $cache/class-path && -z $(find ./*/target/*classes -newer "$cache/class-path" -print -quit) ]]; then
    return
  fi
  echo "Preparing the classes..."
  if [[ ! -f $libraries || -n $(find pom.xml ./*/pom.xml -newer $libraries) ]]; then
    maven --quiet --projects system-tests --also-make test-compile dependency:build-classpath \
      -DexcludeGroupIds=io.penstock -Dmdep.outputFile=target/libraries
    touch $libraries
  fi
  "$JAVA_HOME/bin/java" "${java_25_options[@]}" "${java_options[@]}" \
    -cp "$(<$libraries):${classes[*]}:${tests[*]}" io.penstock.systemtest.harness.ClassCache
}

# Turns simple or full names, each CLASS or CLASS#METHOD, into the launcher's arguments, one a line.
selectors() {
  local name class
  for name; do
    class=${name%%#*}
    class=$(find "${tests[@]}" -path "*/${class//.//}.class" -printf '%P' -quit)
    [[ -n $class ]] || fail "no test class is named ${name%%#*}; build first with 'mvn test-compile'"
    class=${class%.class}
    if [[ $name == *#* ]]; then
      echo "--select-method=${class//\//.}#${name#*#}"
    else
      echo "--select-class=${class//\//.}"
    fi
  done
}

# The system tests are built for Java 25. This compiles again, for 17, the ones that these selectors
# name and all that they use.
compile_for_17() {
  local selector class sources=() root=system-tests/src/test/java out=$cache/java-17
  [[ $out -nt $cache/class-path ]] || { rm -rf "$out" && mkdir "$out"; }
  for selector; do
    class=${selector#*=} && class=${class%%#*} && class=${class//.//}
    [[ -f $out/$class.class || ! -f $root/$class.java ]] || sources+=("$root/$class.java")
  done
  ((${#sources[@]} == 0)) || "$JAVA_HOME/bin/javac" -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC \
    --release 17 -encoding UTF-8 -g -proc:none -nowarn -Xprefer:source -sourcepath $root \
    -cp "$(<"$cache/class-path")" -d "$out" "${sources[@]}" ||
    { rm -rf "$out" && fail "a test that runs on an older Java may use nothing above Java 17"; }
}

# Prints the home of Java $1, which it installs if need be: 17 from Debian, others from conda-forge.
java_home_of() {
  local home named=JAVA_$1_HOME prefix=${XDG_CACHE_HOME:-$HOME/.cache}/penstock/jdk-$1 as_root=()
  for home in "${!named:-}" "$JAVA_HOME" /usr/lib/jvm/* "$prefix/lib/jvm"; do
    if [[ -x $home/bin/java ]] && grep -qs "^JAVA_VERSION=\"$1[.\"]" "$home/release"; then
      echo "$home"
      return
    fi
  done
  [[ ${2:-} != installed ]] || fail "installed Java $1, but can't find it; set $named"
  echo "Installing Java $1..." >&2
  ((EUID == 0)) || as_root=(sudo)
  if apt-cache show "openjdk-$1-jre-headless" 2>/dev/null | grep '^Version:' >/dev/null; then
    "${as_root[@]}" apt-get -qq -o DPkg::Lock::Timeout=300 install --no-install-recommends \
      "openjdk-$1-jre-headless" >&2
  elif command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "openjdk=$1" >&2
  else
    fail "found no Java $1, and neither apt nor micromamba to install it; set $named"
  fi
  java_home_of "$1" installed
}

# run_tests HOME ARGUMENT...: runs the launcher on the Java in HOME. A skipped test is a failure, and
# so is no test at all.
run_tests() {
  local home=$1 path status=0 report options=("${java_options[@]}") filters=()
  path=$(<"$cache/class-path")
  if is_java_25 "$home" java; then
    options+=("${java_25_options[@]}" "-XX:AOTCache=$cache/classes.aot")
  else
    path=$cache/java-17:$path
    options+=("-Dpenstock.test.broker.java=$JAVA_HOME")
    filters+=(--exclude-tag java25)
  fi
  report=$(mktemp)
  "$home/bin/java" "${options[@]}" -cp "$path" "${junit[@]}" "${filters[@]}" \
    --include-classname '.*' --fail-if-no-tests --details testfeed "${@:2}" | tee "$report" || status=$?
  ! grep -E '^\[ +[1-9][0-9]* (tests|containers) (skipped|aborted)' "$report" || status=1
  rm "$report"
  ((status == 0)) || fail "tests failed or were skipped"
}
