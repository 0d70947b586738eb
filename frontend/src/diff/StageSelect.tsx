interface Props {
  label: string;
  stages: { id: string; label: string }[];
  value: string;
  onChange: (id: string) => void;
}

export function StageSelect({ label, stages, value, onChange }: Props) {
  return (
    <select aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
      {stages.map((stage) => (
        <option key={stage.id} value={stage.id}>
          {stage.label}
        </option>
      ))}
    </select>
  );
}
