select patient_id from {{ source('raw', 'prescriptions') }} where diagnosis = 'asthma'
