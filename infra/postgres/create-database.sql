-- Run once, by the superuser. The services' role owns its database and has no other right.
\set password `printenv ASSAY_ROLE_PASSWORD`
CREATE ROLE assay LOGIN PASSWORD :'password';
CREATE DATABASE assay OWNER assay;
