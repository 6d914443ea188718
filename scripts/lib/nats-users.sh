# shellcheck shell=bash disable=SC2034
# Sourced: who has a NATS user, and what each does on the bus. scripts/nats-permissions turns it into subjects.

services=(
  api orchestrator approval llm-gateway sandbox-pool planning cleaning eda modeling interpretation analyst library
)
nats_users=("${services[@]}" operator)

# The queues that a user takes work from, and so answers and sets dead letters aside for.
declare -A consumes=(
  [orchestrator]="commands signals"
  [approval]="oversight reviews publish"
  [llm-gateway]="llm embeddings"
  [sandbox-pool]="jobs"
  [planning]="plan"
  [cleaning]="profile clean"
  [eda]="explore"
  [modeling]="model"
  [interpretation]="interpret"
  [analyst]="conversations turns"
  [library]="lookups"
)
# Those that it puts work on, and reads the replies of.
declare -A calls=(
  [api]="commands reviews conversations jobs"
  [approval]="signals"
  [planning]="signals llm lookups"
  [cleaning]="signals llm jobs lookups"
  [eda]="signals llm jobs lookups"
  [modeling]="signals llm jobs lookups"
  [interpretation]="signals llm jobs"
  [analyst]="llm jobs lookups"
  [library]="embeddings jobs"
  [operator]="commands reviews conversations jobs"
)
# Those that it only puts work on. The operator redrives to any.
declare -A sends=(
  [orchestrator]="profile plan clean explore model interpret publish oversight"
  [analyst]="turns"
  [operator]="*"
)

# The variable that holds a user's password, such as NATS_LLM_GATEWAY_PASSWORD.
nats_password_variable() {
  local name=${1^^}
  echo "NATS_${name//-/_}_PASSWORD"
}
