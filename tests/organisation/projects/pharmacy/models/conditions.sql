select patients.patient_id, patients.full_name, patients.country, prescriptions.diagnosis
from {{ ref('patients') }} as patients
join {{ source('raw', 'prescriptions') }} as prescriptions using (patient_id)
