# shellcheck shell=bash disable=SC2034
# Sourced: reaches a deployment's database and bucket through the variables that its services read.

# Sets `database`, a URL for libpq. The password goes in the environment, where `ps` does not show it.
find_database() {
  database=${ASSAY_DATABASE_URL:-}
  [[ $database =~ ^postgres(ql)?:// ]] || fail "ASSAY_DATABASE_URL must be a postgres:// URL"
  if [[ $database =~ ^([a-z]+://[^:@/]*):([^@/]*)(@.*)$ ]]; then
    database=${BASH_REMATCH[1]}${BASH_REMATCH[3]}
    printf -v PGPASSWORD %b "${BASH_REMATCH[2]//%/\\x}"
    export PGPASSWORD
  fi
}

# Sets `bucket`, a path for `copy_artifacts`.
find_bucket() {
  local url=${ASSAY_ARTIFACTS_URL:-}
  [[ $url == s3://?* ]] || fail "ASSAY_ARTIFACTS_URL must be s3://BUCKET[/PREFIX]"
  [[ ${AWS_ACCESS_KEY_ID:-} && ${AWS_SECRET_ACCESS_KEY:-} ]] || fail "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
  bucket=:s3:${url#s3://}
}

# copy_artifacts FROM TO
copy_artifacts() {
  local server=(--s3-provider AWS)
  [ -z "${AWS_ENDPOINT_URL:-}" ] || server=(--s3-provider Other --s3-endpoint "$AWS_ENDPOINT_URL")
  # rclone fails if it finds AWS_CA_BUNDLE set.
  env -u AWS_CA_BUNDLE rclone copy --config '' --s3-env-auth --s3-region "${AWS_REGION:-us-east-1}" "${server[@]}" \
    ${AWS_CA_BUNDLE:+--ca-cert "$AWS_CA_BUNDLE"} --checksum --transfers 8 "$1" "$2"
}
