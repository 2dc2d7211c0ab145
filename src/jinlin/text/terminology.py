"""Word lists that identify the numbers, letters and names that belong to a scientific term."""

import re

LETTER_HEADS = frozenset(
    """
    amphotericin angiotensin apolipoprotein bisphenol cathepsin coenzyme concanavalin cyclin cyclosporin
    cyclosporine cystatin cytochrome haemoglobin haemophilia hemoglobin hemophilia hepatitis immunoglobulin
    influenza kinase lipoprotein mitomycin troponin type vitamin
    """.split()
)
"""Nouns after which even a lower-case letter is a designator, as in `hepatitis a`."""
DESIGNATOR_HEADS = LETTER_HEADS | frozenset(
    """
    antigen aquaporin caspase category chromosome clade class claudin cluster cohort collagen complex
    connexin coronavirus covid cytokeratin exon factor genotype grade group histone hormone inhibitor
    interferon interleukin intron iodine isoform keratin ligand lineage member molecule monosomy omega
    peptide phase photosystem polymerase protein receptor serogroup serotype stage strain streptococcus
    subgroup subtype subunit toxin transporter trisomy virus
    """.split()
)
"""Nouns whose kinds are numbered or lettered, as in `type 2` and `factor V`."""
DESIGNATOR_HEAD_SUFFIX = re.compile(
    r"[a-z-]{6,}+(?:(?<=[^aeo]in)|(?<=[^e]ase)|(?<=gen)|(?<=virus)|(?<=somy))"
)
"""The endings of proteins, enzymes and viruses, which take designators too."""
STATISTICS = frozenset("AHR AOR AUC BMI CI HR IQR IRR MD OR PR RR SD SE SEM SMD USD WMD".split())
"""Acronyms that are followed by a value, never by a designator."""
UNITS = frozenset(
    """
    adult billion case child cm control d day dose fold g gy h hour hr hz iu kcal kda kg l m man mcg mg
    million min minute ml mm mmhg mmol mo mol month ms mug ng nm participant patient people percent pg
    point second study subject time to u ug unit week wk woman year yr μg μl μm
    """.split()
)
"""A number before one of these is a quantity."""
NAME_HEADS = frozenset(
    """
    allele anomaly ataxia classification criterion disease disorder domain dystrophy equation expression
    gene hyperthyroidism index inhibitor kinase ligand lymphoma method model mutation oncogene ophthalmopathy
    orbitopathy palsy pathway phenomenon protein receptor reflex rule sarcoma scale score sign signaling
    signalling syndrome test thyroiditis triad tumor tumour ulcer virus
    """.split()
)
"""A capitalised word before one of these is a name, as in `Wells score` and `Met kinase`."""
NAME_STOP_WORDS = frozenset("can down her may per still will".split())
"""Stop words that are also names, as in `Down syndrome`."""
NEVER_ACRONYMS = frozenset("and by for from in not of on or the to versus vs with".split())
"""Stop words that are capitalised only in headings, in queries and for emphasis."""
SECTION_LABELS = frozenset(
    "aim background conclusion design discussion finding introduction method objective purpose result".split()
)
"""A sentence may follow one of these without punctuation, as in `Results A total of`."""
COORDINATORS = frozenset("and or versus vs".split())
FIXED_TERMS = tuple(
    term.strip()
    for term in """
    all cause mortality, coronavirus disease 2019, down syndrome, failure to thrive, graves disease,
    in silico, in situ, in utero, in vitro, in vivo, intention to treat, mixed methods, needed to treat,
    off label, out of hospital, over the counter, return to work, still's disease, time to event, wells score
    """.split(",")
)
"""Terms that dropping stop words and numbers, or lemmatising, would damage in lower-case text."""
