select
    id as prescription_id,
    customer_id,
    medication,
    diagnosis,
    days_supplied,
    dispensed_on
from {{ source('shop', 'prescriptions') }}
