select email_hash from {{ source('care', 'contacts') }}
