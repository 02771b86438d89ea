select
    prescriptions.prescription_id,
    patients.full_name as patient_name,
    patients.birth_date,
    prescriptions.medication,
    prescriptions.diagnosis,
    prescriptions.dispensed_on
from {{ ref('stg_prescriptions') }} as prescriptions
inner join {{ ref('stg_customers') }} as patients on prescriptions.customer_id = patients.customer_id
