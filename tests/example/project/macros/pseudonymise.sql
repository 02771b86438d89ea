{% macro pseudonymise(column) -%}
    sha256(lower({{ column }}) || '{{ env_var("HASH_SALT") }}')
{%- endmacro %}
