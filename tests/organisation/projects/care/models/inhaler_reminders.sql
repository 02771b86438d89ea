select patient_id, contacts.email
from {{ ref('contacts') }} as contacts
join {{ ref('pharmacy', 'asthma_patients') }} as asthma_patients using (patient_id)
