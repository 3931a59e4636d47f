{% include "contents.js" %}

{% include "save_table.js" %}

{% include "explorer.js" %}
