select id, email, md5(email || '{{ env_var("SALT") }}') as email_hash from {{ source("raw", "customers") }}
