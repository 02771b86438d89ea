select patient_name, diagnosis from {{ source('pharmacy', 'dispensing_log') }}
