select email from {{ ref("fragile") }}
