Sort this support ticket.

<ticket>
{ticket}
</ticket>

Reply with JSON only:
{"category": "billing", "urgency": 2}
