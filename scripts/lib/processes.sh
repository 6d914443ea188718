# shellcheck shell=bash disable=SC2154
# Sourced: named background processes, whose ids and logs are kept in the folder $state.

# Set to make what is launched end with this script, even if the script is killed.
tethered=
ports_given=" "

# secret [BYTES]
# shellcheck disable=SC2120
secret() {
  od -An -N"${1:-24}" -tx1 /dev/urandom | tr -d ' \n'
}

# pick_ports VARIABLE...: sets each to an unused port, below those that the kernel hands to clients.
pick_ports() {
  local candidate sockets
  sockets=$(cat /proc/net/tcp*)
  while [ $# -gt 0 ]; do
    candidate=$((10000 + SRANDOM % 22000))
    [[ $ports_given != *" $candidate "* && $sockets != *$(printf ':%04X ' "$candidate")* ]] || continue
    ports_given+="$candidate "
    printf -v "$1" %s "$candidate"
    shift
  done
}

# When a live process started. With its id, this tells it from a later process that was given the same id.
birth() {
  local stat fields
  # Not `$(<FILE)`, which ends the shell when the file is missing.
  { read -r stat <"/proc/$1/stat"; } 2>/dev/null || return
  read -ra fields <<<"${stat##*) }"
  # A dead process keeps its ports until its last thread is gone.
  [[ ${fields[0]} != Z || ${fields[17]} -gt 1 ]] && echo "${fields[19]}"
}

# launch NAME [SETPRIV-OPTION...] COMMAND...: starts it, and keeps the command and its environment for `relaunch`.
launch() {
  local name=$1
  shift
  [ -d "$state/commands" ] || mkdir -m 700 "$state/commands"
  mkdir -p "$state/pids" "$state/logs"
  {
    export -p
    printf '%q ' exec setpriv ${tethered:+--pdeathsig TERM} "$@"
  } >"$state/commands/$name"
  relaunch "$name"
}

# In a session of its own, so that Ctrl-C leaves the stopping to us, and without the caller's lock on descriptor 9.
relaunch() {
  (cd "$state" && exec setsid env -i "$BASH" "commands/$1") </dev/null >>"$state/logs/$1.log" 2>&1 9>&- &
  echo "$! $(birth $!)" >"$state/pids/.$1"
  disown $!
  mv "$state/pids/.$1" "$state/pids/$1"
}

# Prints the id of a process that was launched and still runs.
pid_of() {
  local pid born
  [ -f "$state/pids/$1" ] && read -r pid born <"$state/pids/$1" && [ -n "$born" ] &&
    [ "$(birth "$pid")" = "$born" ] && echo "$pid"
}

launched() {
  [ ! -d "$state/pids" ] || ls "$state/pids"
}

# await NAME COMMAND...: waits until COMMAND succeeds, for as long as NAME lives and at most two minutes.
await() {
  local name=$1 deadline=$((SECONDS + 120))
  shift
  until pid_of "$name" >/dev/null && "$@" >/dev/null 2>&1; do
    if ! pid_of "$name" >/dev/null || ((SECONDS > deadline)); then
      tail -n 20 "$state/logs/$name.log" >&2
      fail "$name did not start; the end of its log is above"
    fi
    sleep 0.1
  done
}

answers() {
  curl --fail --silent --noproxy '*' --max-time 5 "$@"
}

# stop SIGNAL NAME...: signals them all and waits. Those that outlast a service's drain are killed.
stop() {
  local signal=$1 name pid deadline=$((SECONDS + 30))
  shift
  for name; do
    pid=$(pid_of "$name") || continue
    # A paused process acts on a signal only when it continues.
    { kill "-$signal" "$pid" && kill -CONT "$pid"; } 2>/dev/null || true
  done
  for name; do
    while pid=$(pid_of "$name"); do
      ((SECONDS < deadline)) || kill -KILL "$pid" 2>/dev/null || true
      sleep 0.02
    done
  done
}

# Runs a command so that a signal to this script ends it, which bash would otherwise put off until the command is over.
run_interruptibly() {
  local child status=0
  env --default-signal=INT,QUIT "$@" <&0 &
  child=$!
  trap 'kill -TERM "$child" 2>/dev/null || true' HUP INT TERM
  wait "$child" || status=$?
  # A signal ends `wait` early. A second one could hang, because bash can lose a child that ends at that moment.
  while birth "$child" >/dev/null; do sleep 0.05 || true; done
  trap 'exit 130' HUP INT TERM
  return "$status"
}
