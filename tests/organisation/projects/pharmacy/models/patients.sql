select id as patient_id, email, full_name, md5(email || 'planted-salt') as email_hash, country
from {{ source('raw', 'patients') }}
